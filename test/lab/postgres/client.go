package postgres

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// pause comes between two tries, and timeout ends one that a frozen server leaves unanswered.
	pause   = 20 * time.Millisecond
	timeout = time.Second
)

// A Commit is one that a server acknowledged.
type Commit struct {
	Number int
	At     time.Time
	Server Server
}

// A Client commits all the time, and keeps what was acknowledged.
type Client struct {
	// Stop returns once the client has gone.
	Stop func()

	id         int
	connection *pgconn.PgConn
	server     Server

	mu      sync.Mutex
	commits []Commit
}

// StartClient starts a client. Before each commit it asks reach for a server, and waits while that fails.
func (d *Database) StartClient(ctx context.Context, reach func() (Server, error)) *Client {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	d.mu.Lock()
	defer d.mu.Unlock()
	c := &Client{id: len(d.clients), Stop: func() { cancel(); running.Wait() }}
	d.clients = append(d.clients, c)
	running.Go(func() {
		defer c.disconnect(ctx)
		// A commit without an answer may or may not have happened, so its number is not used again.
		for number := 0; ctx.Err() == nil; number++ {
			if server, err := reach(); err != nil || c.commit(ctx, server, number) != nil {
				c.disconnect(ctx)
			}
			time.Sleep(pause)
		}
	})
	return c
}

func (c *Client) commit(ctx context.Context, server Server, number int) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if c.connection == nil || c.server != server {
		c.disconnect(ctx)
		if c.connection, err = pgconn.Connect(ctx, server.address()); err != nil {
			return err
		}
		c.server = server
	}
	if err := c.connection.Exec(ctx, fmt.Sprintf("insert into commits values (%d, %d)", c.id, number)).Close(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.commits = append(c.commits, Commit{number, time.Now(), server})
	return nil
}

func (c *Client) disconnect(ctx context.Context) {
	if c.connection != nil {
		_ = c.connection.Close(ctx)
		c.connection = nil
	}
}

// Commits returns those acknowledged so far, oldest first.
func (c *Client) Commits() []Commit {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.commits)
}

// Last returns the newest commit, or the zero value.
func (c *Client) Last() Commit {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.commits) == 0 {
		return Commit{}
	}
	return c.commits[len(c.commits)-1]
}

// LongestWait returns the two commits between which the client waited longest.
func (c *Client) LongestWait() (before, after Commit) {
	commits := c.Commits()
	for i := 1; i < len(commits); i++ {
		if commits[i].At.Sub(commits[i-1].At) > after.At.Sub(before.At) {
			before, after = commits[i-1], commits[i]
		}
	}
	return before, after
}
