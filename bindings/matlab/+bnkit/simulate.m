function cohort = simulate(varargin)
%SIMULATE Make a simulated cohort with a planted effect.
%   Options: people, region_count, time_points, sites, planted, effect and seed.
%
%   Example:
%       c = bnkit.simulate('people', 60, 'region_count', 20, 'effect', 0.5);
cohort = bnkit.internal.adopt('simulate', varargin);
end
