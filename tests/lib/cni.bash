# A Kubernetes node, whose pods are attached by the real CNI plugins.
#
#   remote 10.244.1.2 -- outside 192.168.0.2 ---- eth0 192.168.0.1, this namespace -- pods 10.244.0.N
#                        flannel.1 <------------> flannel.1
#
# "outside" is the other node, and the gateway to the internet, which is 203.0.113.9. It has no route
# to the pods but the tunnel.

export CNI_PATH=/usr/lib/cni

need_cni() {
	[ -x $CNI_PATH/bridge ] || skip "containernetworking-plugins is not installed"
	need_program iptables-nft
	skip_if_refused "this kernel has no NAT for iptables-nft" . \
		iptables-nft -t nat -A OUTPUT -p tcp -m comment --comment probe -j DNAT --to 192.0.2.1
}

# flannel_end N PEER: the commands for ip that give node N a tunnel to the node PEER.
flannel_end() {
	cat <<-EOF
		address add 192.168.0.$(($1 + 1))/24 dev eth0
		link set eth0 up
		link add flannel.1 address 02:00:00:00:01:0$1 up type vxlan id 1 dstport 8472 dev eth0 local 192.168.0.$(($1 + 1)) nolearning
		address add 10.244.$1.0/32 dev flannel.1
		route add 10.244.$2.0/24 via 10.244.$2.0 dev flannel.1 onlink
		neighbour add 10.244.$2.0 lladdr 02:00:00:00:01:0$2 dev flannel.1
	EOF
}

# cni_node [tap]: all but the pods. As a card does, eth0 gets single segments and merges them. It is
# a veth, or with "tap" has GRO on by default and does not show what lies beyond it.
cni_node() {
	echo 1 >/proc/sys/net/ipv4/ip_forward
	ip netns add outside
	if [ "${1:-}" = tap ]; then
		rm -f /run/relaying
		python3 "$TESTS/harness/relay.py" outside /run/relaying 3>&- &
		eventually test -e /run/relaying
		echo 500000 >/sys/class/net/eth0/gro_flush_timeout
	else
		ip link add eth0 type veth peer name eth0 netns outside
	fi
	ip -batch - <<-EOF
		netns add remote
		$(flannel_end 0 1)
		route add default via 192.168.0.2
	EOF
	bridge fdb add 02:00:00:00:01:01 dev flannel.1 dst 192.168.0.2
	ethtool -K eth0 gro on
	ip netns exec outside sh -e <<-EOF
		echo 1 >/proc/sys/net/ipv4/ip_forward
		ip -batch - <<-END
			$(flannel_end 1 0)
			link set lo up
			address add 203.0.113.9/32 dev lo
			link add to-remote mtu 1450 up type veth peer name eth0 mtu 1450 netns remote
			address add 10.244.1.1/24 dev to-remote
		END
		bridge fdb add 02:00:00:00:01:00 dev flannel.1 dst 192.168.0.1
		ethtool -K eth0 tso off >/dev/null
	EOF
	ip -n remote -batch - <<-EOF
		link set eth0 up
		address add 10.244.1.2/24 dev eth0
		route add default via 10.244.1.1
	EOF
}

# cni_run POD CONFIGURATION: one plugin of a chain. It is given the last one's $CNI_RESULT.
cni_run() {
	local configuration
	configuration=$(jq -c --argjson last "$CNI_RESULT" \
		'{cniVersion: "1.0.0", name: "pods", prevResult: $last} + .' <<<"$2")
	CNI_RESULT=$(CNI_COMMAND=ADD CNI_CONTAINERID=$1 CNI_NETNS=/run/netns/$1 CNI_IFNAME=eth0 \
		"$CNI_PATH/$(jq -r .type <<<"$2")" <<<"$configuration") ||
		{ echo "$CNI_RESULT" >&2 && return 1; }
}

# cni_pod N bridge|ptp [masq] [port=HOST:POD] [shaped]: podN is 10.244.0.N, from 2 up. The host's end
# of its veth is left in $HOST_END. "masq" is ipMasq, "port" is portmap's and "shaped" bandwidth's.
cni_pod() {
	local pod=pod$1 option masq=false rate=4000000000 burst=80000000 CNI_RESULT=null
	[[ " $* " != *" masq "* ]] || masq=true
	ip netns add "$pod"
	ip -n "$pod" link set lo up
	cni_run "$pod" '{"type": "'"$2"'", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
		"mtu": 1450, "ipMasq": '$masq', "ipam": {"type": "static", "routes": [{"dst": "0.0.0.0/0"}],
		"addresses": [{"address": "10.244.0.'"$1"'/24", "gateway": "10.244.0.1"}]}}' || return
	# shellcheck disable=SC2034  # for the caller
	HOST_END=$(jq -r '.interfaces[].name | select(startswith("veth"))' <<<"$CNI_RESULT")
	for option in "${@:3}"; do
		case $option in
		port=*)
			option=${option#*=}
			cni_run "$pod" '{"type": "portmap", "runtimeConfig": {"portMappings": [{"protocol": "tcp",
				"hostPort": '"${option%:*}"', "containerPort": '"${option#*:}"'}]}}' ;;
		shaped)
			cni_run "$pod" '{"type": "bandwidth", "ingressRate": '$rate', "ingressBurst": '$burst',
				"egressRate": '$rate', "egressBurst": '$burst'}' ;;
		esac || return
	done
}

# services nftables|iptables CLUSTER_IP:PORT=POD_IP:PORT...: TCP Services of one endpoint each, as
# kube-proxy writes them in that mode. Call it once.
services() {
	"services_in_$1" "${@:2}"
}

services_in_nftables() {
	local service front back n=0
	{
		cat <<-EOF
			table ip kube-proxy {
				set cluster-ips { type ipv4_addr; }
				set nodeport-ips { type ipv4_addr; elements = { 192.168.0.1 }; }
				map service-ips { type ipv4_addr . inet_proto . inet_service : verdict; }
				map service-nodeports { type inet_proto . inet_service : verdict; }
				chain mark-for-masquerade { meta mark set meta mark | 0x4000; }
				chain masquerading {
					meta mark & 0x4000 == 0 return
					meta mark set meta mark ^ 0x4000
					masquerade fully-random
				}
				chain services {
					ip daddr . meta l4proto . th dport vmap @service-ips
					ip daddr @nodeport-ips meta l4proto . th dport vmap @service-nodeports
				}
				chain cluster-ips-check { ip daddr @cluster-ips reject; }
				chain filter-forward {
					type filter hook forward priority -110
					ct state new jump cluster-ips-check
				}
				chain nat-prerouting { type nat hook prerouting priority -100; jump services; }
				chain nat-output { type nat hook output priority -100; jump services; }
				chain nat-postrouting { type nat hook postrouting priority 100; jump masquerading; }
			}
		EOF
		for service; do
			front=${service%=*} back=${service#*=} n=$((n + 1))
			# Not a block for each: nft takes 400 kB for every one.
			printf 'add %s ip kube-proxy %s\n' chain "endpoint-$n" chain "service-$n" \
				rule "endpoint-$n ip saddr ${back%:*} jump mark-for-masquerade" \
				rule "endpoint-$n meta l4proto tcp dnat to $back" \
				rule "service-$n ip daddr ${front%:*} tcp dport ${front#*:} ip saddr != 10.244.0.0/16 jump mark-for-masquerade" \
				rule "service-$n numgen random mod 1 vmap { 0 : goto endpoint-$n }" \
				element "cluster-ips { ${front%:*} }" \
				element "service-ips { ${front%:*} . tcp . ${front#*:} : goto service-$n }"
		done
	} | nft -f -
}

services_in_iptables() {
	local service front back n=0
	{
		cat <<-EOF
			*nat
			:KUBE-SERVICES - [0:0]
			:KUBE-NODEPORTS - [0:0]
			:KUBE-POSTROUTING - [0:0]
			:KUBE-MARK-MASQ - [0:0]
			-I PREROUTING -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
			-I OUTPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
			-I POSTROUTING -m comment --comment "kubernetes postrouting rules" -j KUBE-POSTROUTING
			-A KUBE-MARK-MASQ -j MARK --or-mark 0x4000
			-A KUBE-POSTROUTING -m mark ! --mark 0x4000/0x4000 -j RETURN
			-A KUBE-POSTROUTING -j MARK --xor-mark 0x4000
			-A KUBE-POSTROUTING -j MASQUERADE --random-fully
		EOF
		for service; do
			front="-d ${service%%:*}/32 -p tcp -m tcp --dport" back=${service#*=} n=$((n + 1))
			service=${service%=*}
			front+=" ${service#*:}"
			printf '%s\n' ":KUBE-SVC-$n - [0:0]" ":KUBE-SEP-$n - [0:0]" \
				"-A KUBE-SERVICES $front -m comment --comment \"default/s$n cluster IP\" -j KUBE-SVC-$n" \
				"-A KUBE-SVC-$n ! -s 10.244.0.0/16 $front -j KUBE-MARK-MASQ" \
				"-A KUBE-SVC-$n -m comment --comment \"default/s$n -> $back\" -j KUBE-SEP-$n" \
				"-A KUBE-SEP-$n -s ${back%:*}/32 -j KUBE-MARK-MASQ" \
				"-A KUBE-SEP-$n -p tcp -m tcp -j DNAT --to-destination $back"
		done
		echo "-A KUBE-SERVICES -m addrtype --dst-type LOCAL -j KUBE-NODEPORTS"
		echo COMMIT
	} | iptables-nft-restore --noflush
}

# For a teardown, beside clean_up.
forget_rules() {
	nft flush ruleset
	conntrack -F 2>/dev/null || :
}
