function model = load_model(file)
%LOAD_MODEL Read a model file.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       file = [tempname '.safetensors'];
%       bnkit.save_model(bnkit.fit(c, 'linear'), file);
%       m = bnkit.load_model(file);
[~, model] = bnkit.internal.call('load_model', {}, char(file));
end
