function cohort = dpabi(folder, varargin)
%DPABI Load ROI signals and head motion from a DPABI working folder; with no arguments, ask.
%   Options are those of bnkit.load.
%
%   Example:
%       if exist('Results', 'dir')
%           c = bnkit.dpabi(pwd, 'participants', 'subjects.xlsx', 'atlas', 'aal116');
%       end
if nargin == 0
    folder = uigetdir(pwd, 'Choose DPABI''s working folder');
    if ~ischar(folder)
        error('bnkit:cancelled', 'No folder was chosen.');
    end
    varargin = bnkit.internal.ask_table();
end
cohort = bnkit.load(folder, varargin{:});
end
