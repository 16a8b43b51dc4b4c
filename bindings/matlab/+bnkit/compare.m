function result = compare(cohort, varargin)
%COMPARE Demographics, and group differences for each edge and pair of networks.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       g = bnkit.compare(c, 'permutations', 999);
%       disp(g.edges.top(1))
result = bnkit.internal.call('compare', varargin, bnkit.internal.number(cohort));
end
