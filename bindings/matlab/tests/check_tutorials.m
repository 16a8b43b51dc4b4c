function check_tutorials(first, second)
%CHECK_TUTORIALS Run the two scripts of docs/tutorials.md, and check that they find what was planted.
run(first);
planted = @(edges) all(~cellfun(@isempty, regexp([{edges.from}, {edges.to}], '^(Thalamus|Caudate)_')));
assert(isequal(unique(c.subjects.sites), {'S1'; 'S2'; 'S3'}) && numel(c.data.flow) >= 5);
assert(r.metrics.auc > 0.8 && r.permutation.p_value == 0.05 && planted(r.explanation.edges(1:5)));
assert(g.edges.significant_fwe == 6 && planted(g.edges.top(1:6)) && isfield(r.motion, 'p_value'));
assert(g.significant_components == 1 && s.edges.significant_fwe == 0);
assert(sum(arrayfun(planted, g.components(1).edges)) == 6);
assert(h.metrics.r > 0.3 && h.permutation.p_value < 0.05 && v.intervals.auc(1) > 0.6);
assert(exist('mdd_validation/report.html', 'file') == 2);

run(second);
assert(b.biclusters.count == 3 && all(b.stability.stable) && b.subtypes.distinct);
counts = accumarray([truth(1:2:end), b.subtypes.labels] + 1, 1);
assert(sum(max(counts, [], 2)) >= 350 && counts(1, 1) >= 86);
[~, sensorimotor] = max(counts(2, :));
[~, strongest] = max([b.associations.r]);
assert(b.associations(strongest).bicluster == sensorimotor - 1 && strcmp(b.associations(strongest).column, 'panss_positive'));
assert(all([b.replication.biclusters.found]) && b.replication.distinct && ~any([b.controls.biclusters.found]));
assert(all([pairs.matches.jaccard] > 0.6));
fprintf('Tutorials: 2 passed, 0 failed\n');
end
