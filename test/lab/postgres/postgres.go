// Package postgres runs Debian's PostgreSQL as a StatefulSet in a lab, and checks what failures did to it.
//
// Each server is PID 1 of namespaces of its own, as in a container. So a second one takes the first's postmaster.pid
// for a stale one of its own, and cannot see its shared memory: as on two machines, PostgreSQL keeps nobody out.
package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
	"github.com/nodefence/nodefence/test/lab/kubelet"
	"github.com/nodefence/nodefence/test/lab/process"
)

const image = "lab.invalid/postgres:15"

//go:embed start.sh
var startScript string

// A Database is a StatefulSet of one server, with one volume.
type Database struct {
	lab *lab.Lab
	set *lab.StatefulSet
	// folder has the list of servers, and each one's socket.
	folder string

	mu      sync.Mutex
	clients []*Client
}

// A Server is one start of the database's container.
type Server struct {
	Node    string
	Started time.Time
	// Together says that an earlier server still had the data open.
	Together bool

	socket string
}

// Add returns once a server on that node takes commits.
func Add(ctx context.Context, l *lab.Lab, name, node string) (*Database, error) {
	program, err := tools.Path(ctx, "postgres")
	if err != nil {
		return nil, err
	}
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return nil, err
	}
	usr, ok := strings.CutSuffix(program, "/lib/postgresql/15/bin/postgres")
	if !ok {
		return nil, fmt.Errorf("%s is not Debian 12's PostgreSQL 15", program)
	}
	d := &Database{lab: l}
	if d.folder, err = process.TempDir(); err != nil {
		return nil, err
	}
	script := filepath.Join(d.folder, "start.sh")
	if err := os.WriteFile(script, []byte(startScript), 0o600); err != nil {
		return nil, err
	}
	l.Fleet.SetImage(image, kubelet.Image{HostPrograms: true, Isolated: true})
	container := corev1.Container{Name: "postgres", Image: image, Command: []string{"sh", script, lab.VolumePath, "$(NODE)", d.folder, usr}}
	if d.set, err = l.AddStatefulSetOf(ctx, lab.StatefulSetOptions{Name: name, Node: node, Volume: true}, container); err != nil {
		return nil, err
	}
	_, server, err := d.query(ctx, "create table if not exists commits (client int, number int, primary key (client, number))")
	if err == nil && server.Node != node {
		err = fmt.Errorf("%s runs on %s: the scheduler found %s unfit for it", name, server.Node, node)
	}
	return d, err
}

// Servers returns every server so far, oldest first.
func (d *Database) Servers() ([]Server, error) {
	list, err := os.ReadFile(filepath.Join(d.folder, "servers"))
	var servers []Server
	for line := range strings.Lines(string(list)) {
		var started int64
		var node, company string
		if _, err := fmt.Sscanln(line, &started, &node, &company); err != nil {
			return nil, fmt.Errorf("the list of servers has the line %q: %w", line, err)
		}
		servers = append(servers, Server{node, time.Unix(0, started), company != "alone", filepath.Join(d.folder, strconv.FormatInt(started, 10))})
	}
	return servers, err
}

// Newest returns the server that a Service would lead to.
func (d *Database) Newest() (Server, error) {
	servers, err := d.Servers()
	if len(servers) == 0 {
		return Server{}, errors.Join(errors.New("no server has started; that takes root or user namespaces"), err)
	}
	return servers[len(servers)-1], nil
}

// address names every setting that would otherwise come from the user's files.
func (s Server) address() string {
	return fmt.Sprintf("host='%s' port=5432 user=lab dbname=postgres sslmode=disable passfile=/nonexistent", s.socket)
}

func (s Server) query(ctx context.Context, sql string) (rows [][][]byte, err error) {
	connection, err := pgconn.Connect(ctx, s.address())
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close(ctx) }()
	result := connection.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	return result.Rows, result.Err
}

// query waits until the newest server answers, and gives up early on servers that keep ending.
func (d *Database) query(ctx context.Context, sql string) (rows [][][]byte, server Server, err error) {
	const mostStarts = 3
	earlier, _ := d.Servers() // there may be none yet
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	err = lab.Await(ctx, "PostgreSQL to answer", func(ctx context.Context) (err error) {
		if server, err = d.Newest(); err != nil {
			return err
		}
		if rows, err = server.query(ctx, sql); err == nil {
			return nil
		}
		if servers, _ := d.Servers(); len(servers) > len(earlier)+mostStarts {
			giveUp()
		}
		if pod, missing := d.set.Pod(ctx); missing == nil {
			err = fmt.Errorf("%w\n%s", err, process.Tail(d.lab.Fleet.LogPath(pod, "postgres"), 6))
		}
		return err
	})
	return rows, server, err
}
