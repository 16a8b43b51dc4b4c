function value = bytes(from, field)
%BYTES What a model or a result keeps for the library: its field 'bytes' or 'json'.
if ~isscalar(from) || ~isfield(from, field) || ~isa(from.(field), 'uint8')
    kinds = struct('bytes', 'model', 'json', 'result');
    error('bnkit:usage', 'Expected a %s as bnkit gave it, with its field ''%s''.', kinds.(field), field);
end
value = from.(field);
end
