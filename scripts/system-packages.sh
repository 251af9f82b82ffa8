#!/bin/sh
# Installs the Debian or Ubuntu packages that `make run` or `make test` needs and that are missing.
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
[ "$(uname)" = Linux ] || exit 0 # all of these serve the sandbox and its tests

need python3-venv "$python" -c 'import ensurepip'
need python3-dev test -e "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
need gcc command -v cc
need libc6-dev test -e /usr/include/stdio.h
need pkg-config command -v pkg-config
need libfuse3-dev pkg-config --exists fuse3
need fuse3 command -v fusermount3
need bubblewrap command -v bwrap
need libseccomp2 "$python" -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")'

if [ "$1" = test ]; then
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
    need zsh command -v zsh
    need fish command -v fish
    need wget command -v wget
    need golang-go command -v go
    need golang-golang-x-mod-dev test -d /usr/share/gocode/src/golang.org/x/mod/sumdb
fi

[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalents of these packages, then try again:$missing" >&2
    exit 1
fi
echo "Installing system packages:$missing" >&2
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
