function result = compare(cohort, varargin)
%COMPARE Test groups, scores or interactions on edges, pairs of networks and components.
%   'formula' and 'test' choose the model and its term, such as 'group*sex + age' and
%   'group:sex'. 'threshold' is the t of the network-based statistic.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       g = bnkit.compare(c, 'permutations', 999);
%       disp(g.edges.top(1))
result = bnkit.internal.call('compare', varargin, bnkit.internal.number(cohort));
end
