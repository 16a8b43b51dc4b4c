function truth = simulate_gift_cohorts(folder, people)
%SIMULATE_GIFT_COHORTS Write three simulated cohorts as GIFT does, and clinical.csv.
%   Half are patients. Three in four of those have stronger connectivity within one of the domains
%   SM, VI and DM, and those with SM also have higher positive symptoms. The output gives each
%   person's planted subtype, from 1 to 3, or 0 for none.
if nargin < 2
    people = 240;
end
rng(1);
mkdir(folder);
domains = {8:16, 17:25, 43:49};
truth = zeros(people, 3);
table = fopen(fullfile(folder, 'clinical.csv'), 'w');
fprintf(table, 'subject,diagnosis,age,panss_positive,panss_negative\n');
for cohort = 1:3
    fnc_corrs_all = zeros(people, 1, 53, 53);
    inputs = cell(1, people);
    scanner = 0.05 * randn(53);
    for person = 1:people
        id = sprintf('%c%03d', 'A' + cohort - 1, person);
        subtype = mod(person, 2) * mod(floor(person / 2), 4);
        z = scanner + 0.1 * randn(53);
        if subtype > 0
            z(domains{subtype}, domains{subtype}) = z(domains{subtype}, domains{subtype}) + 0.4;
        end
        fnc_corrs_all(person, 1, :, :) = triu(z, 1) + triu(z, 1)';
        inputs{person} = ['/scans/' id '/rest.nii,1'];
        truth(person, cohort) = subtype;
        if mod(person, 2)
            fprintf(table, '%s,SZ,%d,%.0f,%.0f\n', id, randi([18 60]), 14 + 8 * (subtype == 1) + 3 * randn, 15 + 3 * randn);
        else
            fprintf(table, '%s,HC,%d,,\n', id, randi([18 60]));
        end
    end
    own = fullfile(folder, sprintf('cohort%d', cohort));
    mkdir(own);
    sesInfo = struct('outputDir', own, 'numOfSess', 1, 'userInput', struct('prefix', 'study'), 'inputFiles', struct('name', inputs));
    save('-v7', fullfile(own, 'study_ica_parameter_info.mat'), 'sesInfo');
    save('-v7', fullfile(own, 'study_postprocess_results.mat'), 'fnc_corrs_all');
end
fclose(table);
truth = truth(:);
end
