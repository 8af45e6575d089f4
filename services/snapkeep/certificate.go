package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificate is a key pair that follows its files.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	pair    *tls.Certificate
	version string // of the files that were last tried
}

// get returns the newest pair that was whole: a renewal writes its two files one after the other.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	version := fileVersion(c.certFile) + fileVersion(c.keyFile)
	if c.pair != nil && version == c.version {
		return c.pair, nil
	}
	c.version = version
	switch pair, err := loadKeyPair(c.certFile, c.keyFile); {
	case err == nil:
		c.pair = pair
	case c.pair == nil:
		return nil, err
	default:
		c.log.Warn("keeping the old certificate", "error", err)
	}
	return c.pair, nil
}

// fileVersion changes when the file does, or becomes readable.
func fileVersion(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintln(info.ModTime().UnixNano(), info.Size())
}

func loadKeyPair(certFile, keyFile string) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key must name a certificate and its key, in PEM form: %w", err)
	}
	return &pair, nil
}
