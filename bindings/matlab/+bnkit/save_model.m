function save_model(model, file, varargin)
%SAVE_MODEL Write a model file that the command line and the other bindings read.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       m = bnkit.fit(c, 'kdbrain');
%       bnkit.save_model(m, [tempname '.safetensors']);
bnkit.internal.call('save_model', varargin, bnkit.internal.bytes(model, 'bytes'), char(file));
end
