function result = match(first, second)
%MATCH Pair the biclusters of two models by their edges.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       [b, m] = bnkit.bicluster(c, 2, 'runs', 3);
%       new = bnkit.simulate('people', 40, 'region_count', 20, 'effect', 0.5, 'seed', 1);
%       [~, other] = bnkit.bicluster(new, 2, 'runs', 1);
%       pairs = bnkit.match(m, other);
result = bnkit.internal.call('match', {}, bnkit.internal.bytes(first, 'bytes'), bnkit.internal.bytes(second, 'bytes'));
end
