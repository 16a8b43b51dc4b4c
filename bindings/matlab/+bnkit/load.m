function cohort = load(data, varargin)
%LOAD Read a folder or file of time series or matrices; a cell of several is pooled.
%   Options include participants, label, positive, site, covariates, atlas, regions and where.
%   The cohort is a struct that tells what was read. It lasts for this session only.
%
%   Example:
%       folder = tempname; mkdir(folder);
%       for person = 1:3
%           series = randn(50, 6);
%           save(fullfile(folder, sprintf('sub-%d.txt', person)), 'series', '-ascii');
%       end
%       c = bnkit.load(folder, 'regions', 1:5);
%       disp(c.subjects.ids)
cohort = bnkit.internal.adopt('load', varargin, cellstr(data));
end
