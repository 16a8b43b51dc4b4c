function report(result, folder, varargin)
%REPORT Write a result's folder: report.html, figures, tables, result.mat and result.json.
%   An existing folder is replaced only with 'force', true.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       bnkit.report(bnkit.evaluate(c, 'linear'), tempname);
bnkit.internal.call('report', varargin, bnkit.internal.bytes(result, 'json'), char(folder));
end
