function result = assign(model, cohort, varargin)
%ASSIGN Place new people in saved biclusters.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       [b, m] = bnkit.bicluster(c, 2, 'runs', 3);
%       new = bnkit.simulate('people', 40, 'region_count', 20, 'effect', 0.5, 'seed', 1);
%       a = bnkit.assign(m, new);
%
%   BrainBiC: Semantic locality-aware biclustering for brain functional network connectivity.
result = bnkit.internal.call('assign', varargin, bnkit.internal.number(cohort), bnkit.internal.bytes(model, 'bytes'));
end
