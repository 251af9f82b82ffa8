#!/bin/sh
# Usage: system-packages.sh run|test|compiler
# Installs the missing Debian or Ubuntu packages that `make run` or `make test` uses, or says how to if it may not.
# With `compiler`, it installs nothing, and fails unless pyfuse3 can be compiled.
set -eu
python=${PYTHON:-python3}
missing=

need() { # PACKAGE CHECK...
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Python 3.11 or newer is needed. Name one with: make PYTHON=/path/to/python" >&2
    exit 1
fi
if [ "$(uname)" != Linux ]; then # all of these serve the sandbox and its tests
    [ "$1" = compiler ] || exit 0
    echo "The sandbox is left out, since it needs Linux." >&2
    exit 1
fi

need python3-dev test -e "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
need gcc command -v cc
need libc6-dev test -e /usr/include/stdio.h
need pkg-config command -v pkg-config
need libfuse3-dev pkg-config --exists fuse3
if [ "$1" = compiler ]; then
    [ -n "$missing" ] || exit 0
    echo "The sandbox is left out, since pyfuse3 cannot be compiled without these packages:$missing" >&2
    exit 1
fi
need python3-venv "$python" -c 'import ensurepip'
need fuse3 command -v fusermount3
need bubblewrap command -v bwrap
need libseccomp2 "$python" -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")'

if [ "$1" = test ]; then
    [ "$(id -u)" = 0 ] || echo "You are not root, so the tests that start Docker or change user are skipped." >&2
    PATH=$PATH:/usr/sbin
    need git command -v git
    need git-lfs command -v git-lfs
    need curl command -v curl
    need nodejs command -v node
    need npm command -v npm
    need chromium command -v chromium
    need docker.io command -v dockerd
    need busybox-static command -v busybox
    need iproute2 command -v ip
    need ripgrep command -v rg
    need openssl command -v openssl
    need jq command -v jq
    need xxd command -v xxd
    need openssh-client command -v ssh-agent
    need openssh-server command -v sshd
    need postgresql sh -c 'ls /usr/lib/postgresql/*/bin/initdb'
    need default-jdk-headless command -v javac
    need systemd command -v systemd-analyze
    need socat command -v socat
    need python3-pyfuse3 /usr/bin/python3 -c 'import pyfuse3'
    need python3-venv /usr/bin/python3 -c 'import ensurepip'
    need zsh command -v zsh
    need fish command -v fish
    need wget command -v wget
    need golang-go command -v go
    need golang-golang-x-mod-dev test -d /usr/share/gocode/src/golang.org/x/mod/sumdb
fi

[ -n "$missing" ] || exit 0
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these Debian packages:$missing" >&2
else
    echo "Installing system packages${sudo:+ with sudo}:$missing" >&2
    if [ -z "$sudo" ] || { command -v sudo >/dev/null && sudo true; }; then
        $sudo apt-get update -qq
        # shellcheck disable=SC2086
        exec $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
    fi
    echo "That needs root, which you lack. An administrator can run: apt-get install$missing" >&2
fi
if [ -n "${CI:-}" ] || ! "$python" -c 'import ensurepip' 2>/dev/null; then
    exit 1
fi
echo "Going on without them. What needs them is skipped, or fails." >&2
