function pairs = ask_table()
%ASK_TABLE Ask for the participants table and the patients' label; both may be skipped.
pairs = {};
[name, folder] = uigetfile({'*.xlsx;*.xls;*.csv;*.tsv', 'Tables'}, 'Choose the participants table');
if ischar(name)
    pairs = {'participants', fullfile(folder, name)};
    answers = inputdlg({'Column to predict (empty: group or diagnosis)', 'Label of the patients (empty: find it)', ...
                        'Atlas (aal116, schaefer400, neuromark53, a file, or empty)', 'Columns to keep (such as 1-116, or empty)'}, 'bnkit');
    if ~isempty(answers)
        pairs = [pairs, reshape([{'label', 'positive', 'atlas', 'regions'}; answers(:)'], 1, [])];
    end
end
end
