function [result, model] = bicluster(cohort, count, varargin)
%BICLUSTER Find biclusters of people and connections: 5, or as many as count, or the best of 2:10.
%   Options include runs, associate and within.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       [b, m] = bnkit.bicluster(c, 2, 'runs', 3);
%       disp(b.stability.stable)
%
%   BrainBiC: Semantic locality-aware biclustering for brain functional network connectivity.
if nargin < 2
    count = 5;
end
[result, model] = bnkit.internal.call('bicluster', [{'biclusters', count}, varargin], bnkit.internal.number(cohort));
end
