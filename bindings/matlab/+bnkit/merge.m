function result = merge(shards)
%MERGE Put together a cell of all shards of one evaluation or biclustering.
%
%   Example:
%       shards = cell(1, 2);
%       parfor part = 1:2
%           c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%           shards{part} = bnkit.evaluate(c, 'linear', 'permutations', 99, 'shard', sprintf('%d/2', part));
%       end
%       r = bnkit.merge(shards);
if ~iscell(shards)
    shards = num2cell(shards);
end
result = bnkit.internal.call('merge', {}, cellfun(@(shard) bnkit.internal.bytes(shard, 'json'), shards, 'UniformOutput', false));
end
