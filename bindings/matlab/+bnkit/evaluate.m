function result = evaluate(cohort, model, varargin)
%EVALUATE Cross-validate kdbrain (the default), afmdd, linear or stack.
%   Options include folds, repeats, permutations, disorder, preset, device and shard.
%   result.summary gives the answer in words.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       r = bnkit.evaluate(c, 'linear', 'permutations', 99);
%       disp(r.metrics.auc)
%
%   KD-Brain: Exploring subnetwork interactions in heterogeneous brain network via prior-informed graph learning.
%   AFMDD: Analyzing functional connectivity feature of major depressive disorder by graph neural network-based model.
if nargin < 2
    model = 'kdbrain';
end
result = bnkit.internal.call('evaluate', [{'model', model}, varargin], bnkit.internal.number(cohort));
end
