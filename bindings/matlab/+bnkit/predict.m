function result = predict(model, cohort, varargin)
%PREDICT Use a model on a cohort, and score it on labelled people whom it has not seen.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       m = bnkit.fit(c, 'kdbrain');
%       new = bnkit.simulate('people', 40, 'region_count', 20, 'effect', 0.5, 'seed', 1);
%       p = bnkit.predict(m, new);
%       disp(p.predictions.probability(1))
result = bnkit.internal.call('predict', varargin, bnkit.internal.number(cohort), bnkit.internal.bytes(model, 'bytes'));
end
