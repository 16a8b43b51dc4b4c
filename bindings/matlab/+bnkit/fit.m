function fitted = fit(cohort, model, varargin)
%FIT Fit kdbrain (the default), afmdd, linear or stack on everyone.
%   The model is a plain struct, so save, load and parfor work.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       m = bnkit.fit(c, 'kdbrain');
%
%   KD-Brain: Exploring subnetwork interactions in heterogeneous brain network via prior-informed graph learning.
%   AFMDD: Analyzing functional connectivity feature of major depressive disorder by graph neural network-based model.
if nargin < 2
    model = 'kdbrain';
end
[~, fitted] = bnkit.internal.call('fit', [{'model', model}, varargin], bnkit.internal.number(cohort));
end
