package allinone

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/muster-search/muster/internal/cluster"
)

const (
	folderFormat = 1

	identityFile = "muster.json"
	tokenFile    = "admin.token"
	dropletsDir  = "droplets"
	natsDir      = "nats"
)

var (
	namePattern  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	tokenPattern = regexp.MustCompile(`^[!-~]+$`)
)

// identity is what a data folder says of itself.
type identity struct {
	Format  int    `json:"format"`
	Command string `json:"command"`
	Name    string `json:"name"`
}

func (p *Process) path(parts ...string) string {
	return filepath.Join(p.config.Dir, filepath.Join(parts...))
}

// claimFolder locks the data folder, and makes sure that it is this process's.
func (p *Process) claimFolder(ctx context.Context, command string) error {
	dir, name := p.config.Dir, p.config.Name
	if dir == "" {
		return errors.New("the data folder has no name")
	}
	if name != "" && !namePattern.MatchString(name) {
		return fmt.Errorf("%.100q cannot be a name: use at most 63 letters, digits, dots and hyphens", name)
	}
	lock, err := cluster.Lock(ctx, dir)
	if err != nil {
		return err
	}
	p.onClose(lock.Close)
	if err := cluster.Withdraw(dir); err != nil {
		return err
	}

	fresh := identity{folderFormat, command, cmp.Or(name, command+"-"+strings.ToLower(rand.Text()[:6]))}
	text, err := json.Marshal(fresh)
	if err == nil {
		text, err = readOrMake(p.path(identityFile), text)
	}
	var stored identity
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", p.path(identityFile), err)
	case stored.Format > folderFormat:
		return fmt.Errorf("the data folder %s was written by a newer version of muster: upgrade this one", dir)
	case stored.Command != command:
		return fmt.Errorf("the data folder %s belongs to `muster %s`: give `muster %s` its own --data", dir, stored.Command, command)
	case name != "" && name != stored.Name:
		return fmt.Errorf("the data folder %s belongs to %s, and the catalog knows its contents by that name: leave out --name, or give another --data", dir, stored.Name)
	}
	p.Name = stored.Name
	return nil
}

// readOrMake returns a file's contents, first writing them if the file is new.
func readOrMake(path string, fresh []byte) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, renameio.WriteFile(path, append(fresh, '\n'), 0o600)
	}
	return text, err
}

func (p *Process) token() (string, error) {
	token, source := p.config.Token, "MUSTER_TOKEN"
	if token == "" {
		source = p.path(tokenFile)
		text, err := readOrMake(source, []byte(rand.Text()))
		if err != nil {
			return "", fmt.Errorf("keep the admin token: %w", err)
		}
		token = string(text)
	}
	if token = strings.TrimSpace(token); !tokenPattern.MatchString(token) {
		return "", fmt.Errorf("%s: an admin token is printable ASCII without spaces", source)
	}
	return token, nil
}

// dropletCount never leaves out a droplet of an earlier run, since its shards would go missing.
func (p *Process) dropletCount() (int, error) {
	entries, err := os.ReadDir(p.path(dropletsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	count := max(p.config.Droplets, 1)
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), "droplet-%d", &number); err == nil {
			count = max(count, number)
		}
	}
	return count, nil
}
