function bnkit_build()
%BNKIT_BUILD Compile bnkit's gateway, for MATLAB (R2018a or later) or Octave (7 or later).
%   Run it once from this folder, and keep the folder on the path. It needs a C compiler (see
%   mex -setup; on Windows, Visual C++); in a source checkout without a built library, it also
%   runs cargo. Restart before you build again, since a gateway that has been used stays loaded.
%
%   Example:
%       bnkit_build
here = fileparts(mfilename('fullpath'));
if ispc
    library = 'bnkit.dll';
elseif ismac
    library = 'libbnkit.dylib';
else
    library = 'libbnkit.so';
end
% A release archive keeps this folder in share/bnkit, and a checkout in bindings.
root = fullfile(here, '..', '..', '..');
folder = fullfile(root, 'lib');
if exist(fullfile(here, '..', '..', 'Cargo.toml'), 'file')
    root = fullfile(here, '..', '..');
    folder = fullfile(root, 'target', 'release');
    build = sprintf('cargo build --release --manifest-path "%s"', fullfile(root, 'Cargo.toml'));
    if ~exist(fullfile(folder, library), 'file') && system(build) ~= 0
        error('bnkit:build', 'Cannot build the library. Install Rust, or use a release archive.');
    end
end
% A copy beside the gateway stays valid when the checkout is cleaned or rebuilt.
copy = fullfile(here, library);
if exist(copy, 'file')
    delete(copy);
end
copyfile(fullfile(folder, library), copy);

% The gateway stays outside the package: Octave rescans its path at each call of a packaged MEX file.
previous = cd(here);
restore = onCleanup(@() cd(previous));
copyfile(fullfile(root, 'include', 'bnkit.h'), here);
tidy = onCleanup(@() delete(fullfile(here, 'bnkit.h')));
% Relative names only, since neither host passes spaces in a path on to the compiler reliably.
sources = {'-I.', 'gateway.c', 'convert.c'};
if ispc
    linking = {fullfile(folder, 'bnkit.dll.lib')};
else
    linking = {'-L.', '-lbnkit'};
end
beside = '-Wl,-rpath,''$ORIGIN''';
if ismac
    beside = '-Wl,-rpath,@loader_path';
end
if exist('OCTAVE_VERSION', 'builtin')
    [output, status] = mkoctfile('--mex', '-DBNKIT_OCTAVE', '-o', 'bnkit_gateway', sources{:}, linking{:}, ['"' strrep(beside, '$', '\$') '"']);
    if status ~= 0
        error('bnkit:build', 'Cannot compile the gateway:\n%s', output);
    end
elseif ispc
    mex('-output', 'bnkit_gateway', sources{:}, linking{:}, '-lut');
else
    mex('-output', 'bnkit_gateway', sources{:}, linking{:}, '-lut', 'CFLAGS=$CFLAGS -std=c99', ['LDFLAGS=$LDFLAGS ' strrep(beside, '''$ORIGIN''', '\$ORIGIN')]);
end
addpath(here);
end
