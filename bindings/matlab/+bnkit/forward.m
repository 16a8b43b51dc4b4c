function result = forward(model, cohort, varargin)
%FORWARD Look inside KD-Brain (logits, attention, embeddings) or AFMDD (subgraphs, votes).
%   The option member chooses the member of an ensemble.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       m = bnkit.fit(c, 'kdbrain');
%       f = bnkit.forward(m, c);
%       disp(size(f.attention))
%
%   KD-Brain: Exploring subnetwork interactions in heterogeneous brain network via prior-informed graph learning.
%   AFMDD: Analyzing functional connectivity feature of major depressive disorder by graph neural network-based model.
bytes = bnkit.internal.bytes(model, 'bytes');
result = bnkit.internal.call('forward', varargin, bnkit.internal.number(cohort), bytes);
end
