function run_tests()
%RUN_TESTS Run with bnkit on the path, in the folder that tests/interop/expected.sh wrote.
series = arrayfun(@(person) load(sprintf('signals/%d.txt', person)), 1:30, 'UniformOutput', false);
cohort = bnkit.cohort(series, mod(1:30, 2), 'columns', struct('score', mod(7 * (1:30), 11)));
tests = {@same_as_the_command_line, @arrays_and_labels, @models_are_plain, @group_statistics, ...
         @faults, @old_handles, @flat_memory, @help_examples, @toolboxes};
for at = 1:numel(tests)
    tests{at}(cohort);
end
fprintf('Octave: %d passed, 0 failed\n', numel(tests));
end

function same_as_the_command_line(cohort)
for model = {'kdbrain', 'afmdd'}
    found = bnkit.evaluate(cohort, model{1}, 'folds', 3, 'ensemble', 2);
    expected = load(fullfile(model{1}, 'result.mat'));
    assert(isequal(found.predictions, expected.predictions) && isequal(found.folds.fold_index, expected.folds.fold_index));
    assert(isequal(size(found.predictions.probabilities), [30 2]) && min(found.folds.fold_index(:)) == 1);
    assert(isequal(found.explanation.edges, expected.explanation.edges));
end
[found, model] = bnkit.bicluster(cohort, 2, 'runs', 3);
expected = load('bicluster/result.mat');
assert(isequal(found.biclusters, expected.biclusters) && isequal(size(found.biclusters.edges), [2 78]));
related = bnkit.associate(model, cohort, 'score');
assert(isequal([related.associations.r], [expected.associations.r]));
end

function arrays_and_labels(cohort)
fc = bnkit.connectivity(cohort);
written = load('fc.mat');
assert(isequal(permute(fc, [3 1 2]), double(written.fc)));
assert(norm(fc(:, :, 4) + eye(13) - corrcoef(load('signals/4.txt'))) < 1e-5);
accented = native2unicode(uint8([80 114 195 169]), 'UTF-8');
names = {'HC', accented};
odd = mod(1:30, 2);
for labels = {odd, odd' == 1, names(odd + 1)}
    made = bnkit.cohort(single(fc), labels{1}, 'site', ceil((1:30) / 15));
    assert(isequal(made.subjects.class_index, odd' + 1) && numel(made.site_counts) == 2);
end
assert(strcmp(made.positive, accented) && isequal(bnkit.connectivity(made), fc));
end

function models_are_plain(cohort)
model = bnkit.fit(cohort, 'kdbrain', 'ensemble', 2, 'networks', struct('a', 1:5, 'b', 4:13), 'interaction_prior', [1 0; 3 1]);
before = bnkit.forward(model, cohort);
file = [tempname '.mat'];
save('-v7', file, 'model');
bnkit.fit(cohort, 'linear');
saved = load(file);
assert(isequal(bnkit.forward(saved.model, cohort), before) && isequal(before.networks(2).region_index, (4:13)'));
assert(isequal(model.options.interaction_prior, [1 0; 3 1]) && max(abs(reshape(sum(before.attention, 4), [], 1) - 1)) < 1e-5);
end

function group_statistics(cohort)
fc = bnkit.connectivity(cohort);
columns = struct('age', 20 + floor((1:30) / 3), 'half', (1:30) > 15);
three = bnkit.cohort(fc, mod(1:30, 3), 'columns', columns);
found = bnkit.compare(three, 'permutations', 99, 'threshold', 1.5);
assert(numel(found.edges.f) == 78 && numel(found.pairwise(3).edges.t) == 78);
assert(all(found.edges.f(found.components(1).edge_index) > found.threshold));
several = bnkit.compare(three, 'formula', 'label*half + age^2', 'test', {'label:half', 'age'});
assert(numel(several.tests) == 2 && several.glm.test_freedom == 2);
bnkit.report(several, tempname);
matched = bnkit.cohort(fc, mod(1:30, 2), 'columns', columns, 'match_on', {'age'});
assert(matched.matching.people >= 20 && abs(matched.matching.balance(1).after) < 0.1);
end

function fails(identifier, call)
try
    call();
catch fault
    assert(strcmp(fault.identifier, identifier), fault.message);
    return
end
error('%s did not fail.', func2str(call));
end

function faults(cohort)
fails('bnkit:usage', @() bnkit.evaluate(cohort, 'kdbrain', 'epoch', 1));
fails('bnkit:usage', @() bnkit.evaluate(cohort, 'kdbrain', 'epochs'));
fails('bnkit:usage', @() bnkit.evaluate(cohort, 'kdbrain', 'epochs', @sin));
fails('bnkit:usage', @() bnkit.evaluate(3));
fails('bnkit:usage', @() bnkit.predict(cohort, cohort));
fails('bnkit:usage', @() bnkit.cohort(sparse(eye(3))));
fails('bnkit:usage', @() bnkit.cohort(ones(2, 2, 2, 2, 2)));
fails('bnkit:usage', @() bnkit_gateway('load'));
fails('bnkit:data', @() bnkit.predict(struct('bytes', uint8(1:99)), cohort));
fails('bnkit:data', @() bnkit.cohort(rand(3, 4, 5)));
fails('bnkit:data', @() bnkit.cohort({rand(9, 3), rand(9, 3)}, [0 1 1]));
fails('bnkit:file', @() bnkit.load('nowhere %s\n'));
fails('bnkit:internal', @() bnkit.internal.call('panic', {}));
end

function old_handles(cohort)
other = bnkit.simulate('people', 8, 'region_count', 6);
stale = setfield(cohort, 'handle', bnkit.internal.Handle(other.handle.number)); %#ok<SFLD>
clear other
clear bnkit_gateway mex
fails('bnkit:usage', @() bnkit.connectivity(stale));
assert(size(bnkit.connectivity(cohort), 3) == 30);
end

function flat_memory(cohort)
if ~exist('/proc/self/statm', 'file')
    return
end
[fc, model] = deal(bnkit.connectivity(cohort), bnkit.fit(cohort, 'kdbrain', 'ensemble', 2));
pages = zeros(1, 1100);
for at = 1:numel(pages)
    bnkit.predict(model, bnkit.cohort(fc));
    fails('bnkit:usage', @() bnkit.evaluate(cohort, repmat('x', 1, 5000)));
    pages(at) = sscanf(fileread('/proc/self/statm'), '%*d %d', 1);
end
assert(pages(end) - pages(100) < 512, 'Memory grew by %d pages.', pages(end) - pages(100));
end

function help_examples(~)
folder = fullfile(fileparts(which('bnkit_build')), '+bnkit');
files = dir(fullfile(folder, '*.m'));
assert(numel(files) > 20);
for at = 1:numel(files)
    example = regexp(fileread(fullfile(folder, files(at).name)), '(?<=^%       )[^\n]*', 'match', 'lineanchors');
    assert(~isempty(example), '%s has no example.', files(at).name);
    run_apart(strjoin(example, newline));
end
end

function run_apart(code)
evalc(code);
end

function toolboxes(~)
folder = tempname;
simulate_gift_cohorts(folder, 4);
saved = load(fullfile(folder, 'cohort1', 'study_ica_parameter_info.mat'));
made = bnkit.gift(saved.sesInfo, 'participants', fullfile(folder, 'clinical.csv'));
assert(isequal(made.subjects.ids, {'A001'; 'A002'; 'A003'; 'A004'}));
end
