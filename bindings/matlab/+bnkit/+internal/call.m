function [result, extra] = call(verb, pairs, varargin)
%CALL Run one verb of the gateway with name-value options, and raise its fault if it has one.
options = struct();
progress = true;
if isscalar(pairs) && isstruct(pairs{1})
    pairs = reshape([fieldnames(pairs{1}), struct2cell(pairs{1})]', 1, []);
end
if mod(numel(pairs), 2) ~= 0
    error('bnkit:usage', 'Options come in pairs of a name and a value.');
end
for at = 1:2:numel(pairs)
    name = plain(pairs{at});
    if ~ischar(name) || ~isvarname(name)
        error('bnkit:usage', 'Option %d has no valid name. Options come in pairs of a name and a value.', (at + 1) / 2);
    elseif strcmpi(name, 'progress')
        progress = isequal(pairs{at + 1}, true);
    elseif ~isempty(pairs{at + 1})
        options.(lower(name)) = plain(pairs{at + 1});
    end
end
[result, extra, fault] = bnkit_gateway(verb, jsonencode(options), progress, varargin{:});
if ~isempty(fault)
    error(fault{1}, '%s', fault{2});
end
end

function value = plain(value)
% Turns what only MATLAB has into what both hosts write as JSON.
if ischar(value) && size(value, 1) <= 1
    return
elseif (isa(value, 'string') || isa(value, 'categorical')) && isscalar(value) && ~ismissing(value)
    value = char(value);
elseif any(strcmp(class(value), {'char', 'string', 'categorical', 'datetime', 'duration'}))
    value = cellstr(value);
elseif isa(value, 'table')
    value = plain(table2struct(value, 'ToScalar', true));
elseif isstruct(value) && isscalar(value)
    value = structfun(@plain, value, 'UniformOutput', false);
elseif iscell(value)
    value = cellfun(@plain, value, 'UniformOutput', false);
elseif isnumeric(value) && isreal(value)
    value = full(double(value));
elseif ~islogical(value)
    error('bnkit:usage', 'An option cannot be of class %s. Use numbers, text or cells.', class(value));
end
end
