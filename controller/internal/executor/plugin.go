package executor

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nodefence/nodefence/internal/attemptapi"
	"github.com/nodefence/nodefence/internal/pluginhost"
)

// slowStart allows for a node that is starting many pods, having just taken over a dead one's.
const slowStart = 2 * time.Minute

// plugin is the one plugin process of a Job, whose attempts all have the same runner.
type plugin struct {
	log *slog.Logger

	mu      sync.Mutex
	process *pluginhost.Plugin
}

// running starts the process if it has not started, or has ended.
func (p *plugin) running(ctx context.Context, runner attemptapi.Runner) (_ *pluginhost.Plugin, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process == nil || p.process.Exited() {
		p.close()
		p.process, err = pluginhost.Launch(ctx, pluginhost.Options{
			Command: command(runner), StartTimeout: slowStart,
			Log: func(line string) { p.log.Info("agent printed", "line", line) },
		})
	}
	return p.process, err
}

// command finds a script's plugin beside this program, since the user's image does not have it on its PATH.
func command(runner attemptapi.Runner) []string {
	words := slices.Clone(runner.Command)
	if self, err := os.Executable(); err == nil && runner.Family == attemptapi.Script {
		words[0] = filepath.Join(filepath.Dir(self), words[0])
	}
	return words
}

func (p *plugin) close() {
	if p.process != nil {
		p.process.Close()
	}
}
