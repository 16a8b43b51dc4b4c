function result = read_result(folder)
%READ_RESULT Read a result that bnkit.report or the command line wrote.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
%       folder = tempname;
%       bnkit.report(bnkit.evaluate(c, 'linear'), folder);
%       r = bnkit.read_result(folder);
result = bnkit.internal.call('read_result', {}, char(folder));
end
