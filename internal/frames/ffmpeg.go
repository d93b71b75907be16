package frames

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
)

// An ffmpegDecoder reads the Y4M that a child process makes of a video.
type ffmpegDecoder struct {
	y4m     decoder
	wait    func() error
	log     complaints
	warning *string
}

func (r *Reader) openFFmpeg() error {
	program, err := exec.LookPath("ffmpeg")
	if err != nil {
		return errors.New("reading this format needs ffmpeg, which is not on PATH; " +
			"install it, or give a folder of images, a GIF, a .npy array or a Y4M file")
	}
	layout := "gray"
	if r.channels == Colour {
		layout = "yuv444p"
	}
	ctx, cancel := context.WithCancel(r.ctx)
	// Numbering the frames anew keeps ffmpeg from repeating or dropping any in
	// a video of variable rate. The whitelist keeps playlists off the network.
	cmd := exec.CommandContext(ctx, program, "-nostdin", "-v", "error",
		"-protocol_whitelist", "file", "-i", "file:"+r.path, "-an", "-sn", "-dn",
		"-vf", "settb=1/25,setpts=N,scale=out_color_matrix=bt601:out_range=full,format="+layout,
		"-r", "25", "-color_range", "pc", "-f", "yuv4mpegpipe", "pipe:1")
	d := &ffmpegDecoder{wait: sync.OnceValue(cmd.Wait), warning: &r.warning}
	cmd.Stderr = &d.log
	r.close = func() {
		cancel()
		_ = d.wait()
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start ffmpeg: %s", err.Error())
	}
	if d.y4m, err = newY4MDecoder(out, r.channels); err != nil {
		r.close()
		if r.ctx.Err() != nil {
			return r.ctx.Err()
		} else if d.log.last() != "" {
			return d.failure()
		}
		return err
	}
	r.decoder = d
	return nil
}

// ffmpeg ends with success on a video that stops early, and tells only its log.
var cutShort = regexp.MustCompile(`(?i)partial file|ended prematurely|truncat|moov atom not found`)

func (d *ffmpegDecoder) next() (Frame, error) {
	f, err := d.y4m.next()
	if !errors.Is(err, io.EOF) && !errors.Is(err, errTruncated) {
		return f, err
	}
	if d.wait() != nil || cutShort.Match(d.log.tail) {
		return Frame{}, d.failure()
	}
	if last := d.log.last(); last != "" {
		*d.warning = "part of the video is damaged or missing, and ffmpeg passed over it (" + last + ")"
	}
	return Frame{}, err
}

func (d *ffmpegDecoder) failure() error {
	if cutShort.Match(d.log.tail) {
		return errTruncated
	}
	cause := d.log.last()
	if err := d.wait(); cause == "" && err != nil {
		cause = err.Error()
	}
	return fmt.Errorf("ffmpeg cannot read it as a video: %s", cause)
}

// complaints keeps the end of ffmpeg's log.
type complaints struct{ tail []byte }

func (c *complaints) Write(p []byte) (int, error) {
	c.tail = append(c.tail, p...)
	c.tail = c.tail[max(0, len(c.tail)-4096):]
	return len(p), nil
}

var logPrefix = regexp.MustCompile(`^(\[[^\]]*\] |file:.*: )+`)

func (c *complaints) last() string {
	text := strings.TrimSpace(string(c.tail))
	return logPrefix.ReplaceAllString(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]), "")
}
