package wire

import (
	"errors"
	"os"
	"time"
)

// startWatching arranges to notice a client that goes while its statement runs. Until
// stopWatching, the input belongs to the watcher.
func (c *conn) startWatching() {
	c.watching = true
	if c.watchTimer == nil {
		c.watchDone = make(chan struct{}, 1)
		c.watchTimer = time.AfterFunc(watchDelay, c.watch)
		return
	}
	c.watchTimer.Reset(watchDelay)
}

// watch reads ahead without consuming, so that pipelined messages wait in the buffer.
func (c *conn) watch() {
	defer func() { c.watchDone <- struct{}{} }()
	for c.in.Buffered() < c.in.Size() {
		if _, err := c.in.Peek(c.in.Buffered() + 1); err != nil {
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				c.Terminate(errGone)
			}
			return
		}
	}
}

func (c *conn) stopWatching() {
	if c.watching && !c.watchTimer.Stop() {
		c.setReadDeadline(longAgo)
		<-c.watchDone
		c.setReadDeadline(time.Time{})
	}
	c.watching = false
}
