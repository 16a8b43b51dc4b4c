function result = explain(model, cohort, varargin)
%EXPLAIN Rank a model's edges and regions on labelled people whom it has not seen.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       m = bnkit.fit(c, 'kdbrain');
%       new = bnkit.simulate('people', 40, 'region_count', 20, 'effect', 0.5, 'seed', 1);
%       e = bnkit.explain(m, new);
%       disp(e.explanation.edges(1))
result = bnkit.internal.call('explain', varargin, bnkit.internal.number(cohort), bnkit.internal.bytes(model, 'bytes'));
end
