function cohort = adopt(verb, pairs, varargin)
%ADOPT Make a cohort: what was read, with the handle that owns the data.
[cohort, number] = bnkit.internal.call(verb, pairs, varargin{:});
cohort.handle = bnkit.internal.Handle(number);
end
