function made = cohort(data, labels, varargin)
%COHORT Make a cohort from R x R x people matrices, people x edges, or a cell of time x R series.
%   Labels are numbers, logicals, cellstr, strings or categoricals, or [] for none.
%   Options include ids, site, family, columns (a struct or table), positive and atlas.
%
%   Example:
%       series = arrayfun(@(~) randn(80, 10), 1:20, 'UniformOutput', false);
%       c = bnkit.cohort(series, mod(1:20, 2), 'columns', struct('age', 21:40));
if nargin < 2
    labels = [];
end
arrays = data;
if ~iscell(data)
    arrays = {data};
end
if isempty(arrays) || ~all(cellfun(@(one) isfloat(one) && isreal(one) && ~issparse(one) && ~isempty(one), arrays(:)))
    error('bnkit:usage', 'The data must be a real, full double or single array, or a cell of such.');
end
made = bnkit.internal.adopt('cohort', [{'labels', labels}, varargin], data);
end
