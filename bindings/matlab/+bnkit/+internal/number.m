function value = number(cohort)
%NUMBER The gateway's number for a cohort.
if ~isscalar(cohort) || ~isfield(cohort, 'handle') || ~isa(cohort.handle, 'bnkit.internal.Handle')
    error('bnkit:usage', 'Expected a cohort from bnkit.load, bnkit.cohort or bnkit.simulate in this session.');
end
value = cohort.handle.number;
end
