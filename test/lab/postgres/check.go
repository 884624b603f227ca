package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"

	"github.com/nodefence/nodefence/internal/tools"
	"github.com/nodefence/nodefence/test/lab"
)

// A Verdict is what the checks found.
type Verdict struct {
	// Lost counts the acknowledged commits that some later reading lacked.
	Acknowledged, Lost int
	// Together counts the servers that started while another had the data open.
	Together int
	// Damage is pg_amcheck's complaint, or why the data could not be read.
	Damage error
}

// Err is nil if the database came to no harm.
func (v Verdict) Err() error {
	var harms []error
	if v.Together > 0 {
		harms = append(harms, errors.New("two servers had the data open together"))
	}
	if v.Lost > 0 {
		harms = append(harms, fmt.Errorf("%d of %d acknowledged commits are lost", v.Lost, v.Acknowledged))
	}
	return errors.Join(append(harms, v.Damage)...)
}

type row struct{ client, number string }

// Check is for when the clients have stopped. It reads their commits from the server that runs, and again from a new one,
// which has only the files to go by. That one then gets pg_amcheck.
func (d *Database) Check(ctx context.Context) (v Verdict, err error) {
	amcheck, err := tools.Path(ctx, "pg_amcheck")
	if err != nil {
		return v, err
	}
	lost := map[row]bool{}
	server, unread := d.findLost(ctx, lost)
	if unread == nil {
		if err := d.replace(ctx, server); err != nil {
			return v, err
		}
		server, unread = d.findLost(ctx, lost)
	}
	if v.Lost, v.Damage = len(lost), unread; unread == nil {
		check := exec.CommandContext(ctx, amcheck, "--install-missing", "--heapallindexed", "--parent-check", server.address())
		if output, err := check.CombinedOutput(); err != nil {
			v.Damage = fmt.Errorf("pg_amcheck: %w\n%s", err, output)
		}
	}
	v.Acknowledged = len(d.acknowledged())
	servers, err := d.Servers()
	for _, s := range servers {
		if s.Together {
			v.Together++
		}
	}
	return v, err
}

func (d *Database) acknowledged() map[row]bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	rows := map[row]bool{}
	for _, c := range d.clients {
		for _, commit := range c.Commits() {
			rows[row{fmt.Sprint(c.id), fmt.Sprint(commit.Number)}] = true
		}
	}
	return rows
}

func (d *Database) findLost(ctx context.Context, lost map[row]bool) (Server, error) {
	rows, server, err := d.query(ctx, "select client, number from commits")
	if err != nil {
		return server, err
	}
	missing := d.acknowledged()
	for _, columns := range rows {
		delete(missing, row{string(columns[0]), string(columns[1])})
	}
	maps.Copy(lost, missing)
	return server, nil
}

// replace deletes the pod in the usual way, and waits for the next server.
func (d *Database) replace(ctx context.Context, old Server) error {
	pod, err := d.set.Pod(ctx)
	if err != nil {
		return err
	}
	if err := d.lab.Client.Delete(ctx, pod); err != nil {
		return err
	}
	return lab.Await(ctx, "another server of "+pod.Name, func(context.Context) error {
		newest, err := d.Newest()
		if err == nil && newest == old {
			err = errors.New("none has started")
		}
		return err
	})
}
