function cohort = gift(analysis, varargin)
%GIFT Load a GIFT analysis from its parameter file or its sesInfo; with no arguments, ask.
%   Options are those of bnkit.load.
%
%   Example:
%       if exist('study_ica_parameter_info.mat', 'file')
%           c = bnkit.gift('study_ica_parameter_info.mat', 'participants', 'people.xlsx', 'atlas', 'neuromark53');
%       end
if nargin == 0
    [name, folder] = uigetfile('*parameter_info.mat', 'Choose GIFT''s parameter file');
    if ~ischar(name)
        error('bnkit:cancelled', 'No file was chosen.');
    end
    analysis = fullfile(folder, name);
    varargin = bnkit.internal.ask_table();
elseif isstruct(analysis)
    if ~isfield(analysis, 'outputDir') || ~isfield(analysis, 'userInput')
        error('bnkit:usage', 'This is not the sesInfo of an analysis that has been run.');
    end
    analysis = fullfile(analysis.outputDir, [analysis.userInput.prefix '_ica_parameter_info.mat']);
end
cohort = bnkit.load(analysis, varargin{:});
end
