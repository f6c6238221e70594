#!/bin/sh
# Makes a cluster's TLS keys and the hub's password. Whoever has node.pem can run code on it.
set -eu
folder=${1:-$(dirname "$0")/secrets}
mkdir -m 700 "$folder"
cd "$folder"
key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
openssl req -x509 $key -days 365 -subj /CN=mirdist-ca -keyout ca.key -out ca.pem \
    -addext keyUsage=critical,keyCertSign 2>/dev/null
openssl req -x509 $key -days 365 -subj /CN=mirdist -keyout node.key -out node.crt \
    -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE 2>/dev/null
cat node.key node.crt > node.pem
rm ca.key node.key node.crt
openssl rand -hex 24 > hub-password
chmod 644 ./*  # for the image's user; the folder keeps others out
