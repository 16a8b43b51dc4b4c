function result = describe()
%DESCRIBE Every model and call with its options, defaults and ranges.
%
%   Example:
%       d = bnkit.describe();
%       disp({d.models.name})
result = bnkit.internal.call('describe', {});
end
