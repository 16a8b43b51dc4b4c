function result = associate(model, cohort, columns, varargin)
%ASSOCIATE Relate each bicluster's connectivity to columns of the table, with FDR.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       [b, m] = bnkit.bicluster(c, 2, 'runs', 3);
%       a = bnkit.associate(m, c, {'score'});
%
%   BrainBiC: Semantic locality-aware biclustering for brain functional network connectivity.
result = bnkit.internal.call('associate', [{'associate', columns}, varargin], bnkit.internal.number(cohort), bnkit.internal.bytes(model, 'bytes'));
end
