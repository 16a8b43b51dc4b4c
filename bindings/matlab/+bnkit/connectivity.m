function [matrices, ids] = connectivity(cohort, measure, varargin)
%CONNECTIVITY R x R x people: pearson (the default), fisher, ledoit_wolf, partial or tangent.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       fc = bnkit.connectivity(c, 'partial');
if nargin < 2
    measure = 'pearson';
end
[ids, matrices] = bnkit.internal.call('connectivity', [{'connectivity', measure}, varargin], bnkit.internal.number(cohort));
end
