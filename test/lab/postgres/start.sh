# The entry point of a server's container. Arguments: the volume, the node, the lab's folder for this database, and
# the /usr that has PostgreSQL.
set -eu
volume=$1 node=$2 folder=$3 usr=$4
started=$(date +%s%N)

# Every process of the server inherits this shared lock, so the kernel knows whether any process of an earlier one still
# has the volume open, frozen or not. The answer is only written down: it stops nobody.
exec 9<"$volume"
company=alone
flock --exclusive --nonblock 9 || company=together
flock --shared 9
mkdir "$folder/$started"
echo "$started $node $company" >>"$folder/servers"

# Two machines share the volume, and no memory.
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/volume /run/socket /run/usr
mount --bind "$volume" /run/volume
mount --bind "$folder/$started" /run/socket
mount --bind "$usr" /run/usr
cd /run

if chown 65534:65534 volume socket 2>/dev/null; then
	unprivileged='setpriv --reuid=65534 --regid=65534 --clear-groups --pdeathsig=keep'
else
	# We are root only in a user namespace, which has no other user.
	unprivileged='unshare --map-user=65534 --map-group=65534'
fi
bin=/run/usr/lib/postgresql/15/bin
[ -d volume/data ] || $unprivileged $bin/initdb --pgdata=volume/data --username=lab --auth=trust --no-locale --data-checksums
exec $unprivileged $bin/postgres -D /run/volume/data -c listen_addresses= -c unix_socket_directories=/run/socket -c jit=off
