#!/usr/bin/env bash
# test_two_hosts.sh PROGRAM MPIEXEC: two ranks on two hosts give the Dslash that one process gives.
# The hosts are network namespaces, joined by a veth pair and to nothing else. They live inside
# namespaces of the test's own, so they end with it.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

skip() {
  echo "skipped: $*"
  exit 77
}

if [[ ${1-} != --inside ]]; then
  command -v ip >/dev/null || skip "there is no ip program"
  isolated=(unshare --user --map-root-user --net --mount --uts)
  refusal=$("${isolated[@]}" true 2>&1) || skip "namespaces are not permitted: $refusal"
  exec "${isolated[@]}" bash "$0" --inside "$@"
fi
program=$2 mpiexec=$3
hosts=(192.0.2.1 192.0.2.2)

make_hosts() {
  mount -t tmpfs tmpfs /run && ip netns add "${hosts[0]}" && ip netns add "${hosts[1]}" &&
    ip link add wire netns "${hosts[0]}" type veth peer name wire netns "${hosts[1]}" || return
  for host in "${hosts[@]}"; do
    ip -n "$host" address add "$host/24" dev wire && ip -n "$host" link set wire up &&
      ip -n "$host" link set lo up && ip netns exec "$host" true || return
  done
}
refusal=$(make_hosts 2>&1) || skip "cannot make two hosts: $refusal"

# A link is reported as running up to a second later, and MPI ignores it until then.
for host in "${hosts[@]}"; do
  timeout 20 sh -c "until ip -n $host link show wire | grep -q 'state UP'; do sleep 0.1; done"
done

# mpiexec starts its daemons through this, in the place of ssh. A host's name is its address.
cat >/run/login <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
END
chmod +x /run/login
export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=/run/login HYDRA_IFACE=wire \
  FI_PROVIDER=tcp UCX_TLS=tcp,self UCX_NET_DEVICES=wire \
  OMPI_MCA_plm_rsh_agent=/run/login PRTE_MCA_plm_ssh_agent=/run/login \
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

dslash=("$program" dslash --lattice 16x16x16x8 --quick --json)
"${dslash[@]}" >/run/alone.json
/run/login "${hosts[0]}" "$(printf '%q ' timeout 200 "$mpiexec" -n 2 \
  -host "${hosts[0]},${hosts[1]}" "${dslash[@]}" --grid 1x1x1x2)" | tee /run/cut.json

figure() {
  sed -n "s/^ *\"$1\": \([0-9.e+-]*\),\?$/\1/p" "/run/$2.json" | head -n 1
}
# The output is checked after several applications, so at least two halos have crossed the wire.
crossed=$(ip netns exec "${hosts[0]}" cat /sys/class/net/wire/statistics/rx_bytes)
awk -v alone="$(figure norm2 alone)" -v cut="$(figure norm2 cut)" \
  -v halo="$(figure halo_bytes cut)" -v crossed="$crossed" 'BEGIN {
    printf "norm2 %s and %s; %d bytes crossed, in halos of %d\n", alone, cut, crossed, halo
    exit !(alone > 0 && (cut / alone - 1) ^ 2 < 1e-12 && halo == 2 * 2048 * 48 && crossed > 2 * halo)
  }'
