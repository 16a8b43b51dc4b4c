function simulate_rest_meta_mdd(folder)
%SIMULATE_REST_META_MDD Write a simulated study in the layout of REST-meta-MDD.
%   Four sites have 1,568 or 1,833 columns and different scan lengths; the last is too small to use.
%   Patients' thalami and caudate nuclei are more strongly coupled, the more so the higher their HAMD.
rng(1);
signals = fullfile(folder, 'Results', 'ROISignals_FunImgARCWF');
mkdir(signals);
sheets = {{{'ID', 'Sex', 'Age', 'HAMD'}}, {{'ID', 'Sex', 'Age'}}};
[sizes, widths, lengths] = deal([30 26 24 4], [1833 1568 1833 1568], [140 170 120 90]);
for site = 1:4
    scanner = rand(1, widths(site)) < 0.3;
    for scan = 0:2 * sizes(site) - 1
        group = mod(scan, 2) + 1;
        id = sprintf('S%d-%d-%04d', site, group, floor(scan / 2) + 1);
        hamd = randi([10 34]);
        ROISignals = randn(lengths(site), widths(site)) + 0.3 * randn(lengths(site), 1) * scanner;
        planted = [71 72 77 78];
        ROISignals(:, planted) = ROISignals(:, planted) + (group == 1) * hamd / 24 * randn(lengths(site), 1);
        save('-v6', fullfile(signals, ['ROISignals_' id '.mat']), 'ROISignals');
        displacement = (0.05 + 0.16 * rand) * 2 * rand(lengths(site), 1);
        mkdir(fullfile(folder, 'RealignParameter', id));
        save('-ascii', fullfile(folder, 'RealignParameter', id, ['FD_Jenkinson_' id '.txt']), 'displacement');
        row = {id, randi(2), randi([16 68]), hamd};
        sheets{group}{end + 1} = row(1:5 - group);
    end
end
write_workbook(fullfile(folder, 'phenotypes.xlsx'), {'MDD', 'Controls'}, sheets);
end

function write_workbook(file, names, sheets)
% The least that makes an .xlsx file, since Octave alone has no writer for one.
[root, schemas] = deal(tempname, 'http://schemas.openxmlformats.org/');
[main, kinds] = deal([' xmlns="' schemas 'spreadsheetml/2006/main"'], [schemas 'officeDocument/2006/relationships']);
links = @(inner) ['<Relationships xmlns="' schemas 'package/2006/relationships">' inner '</Relationships>'];
link = @(id, kind, target) sprintf('<Relationship Id="r%d" Type="%s/%s" Target="%s"/>', id, kinds, kind, target);
part = @(name, kind) sprintf('<Override PartName="/xl/%s.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.%s+xml"/>', name, kind);
[listed, linked, parts] = deal('', '', part('workbook', 'sheet.main'));
for at = 1:numel(names)
    name = sprintf('sheet%d', at);
    text = @(value) ['<c t="inlineStr"><is><t>' num2str(value) '</t></is></c>'];
    rows = cellfun(@(row) ['<row>' strjoin(cellfun(text, row, 'UniformOutput', false), '') '</row>'], sheets{at}, 'UniformOutput', false);
    write(root, ['xl/' name '.xml'], ['<worksheet' main '><sheetData>' rows{:} '</sheetData></worksheet>']);
    listed = sprintf('%s<sheet name="%s" sheetId="%d" r:id="r%d"/>', listed, names{at}, at, at);
    [linked, parts] = deal([linked link(at, 'worksheet', [name '.xml'])], [parts part(name, 'worksheet')]);
end
write(root, 'xl/workbook.xml', ['<workbook' main ' xmlns:r="' kinds '"><sheets>' listed '</sheets></workbook>']);
write(root, 'xl/_rels/workbook.xml.rels', links(linked));
write(root, '_rels/.rels', links(link(1, 'officeDocument', 'xl/workbook.xml')));
write(root, '[Content_Types].xml', ['<Types xmlns="' schemas 'package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' parts '</Types>']);
zip([root '.zip'], '*', root);
movefile([root '.zip'], file);
end

function write(root, name, text)
[~] = mkdir(fileparts(fullfile(root, name)));
file = fopen(fullfile(root, name), 'w');
fwrite(file, text);
fclose(file);
end
