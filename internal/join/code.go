// Package join lets other machines reach a coordinator through one port, its door.
//
// A code holds the door's addresses, a digest of its key, and a secret that gives a role. The door speaks HTTP over TLS.
package join

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/usage"
)

// Variable holds a code, in place of --join.
const Variable = "ABLATE_JOIN"

// Role is what a code allows.
type Role string

// The roles.
const (
	Worker    Role = "worker" // runs trials
	Submitter Role = "submit" // submits, steers and reads, and may run trials too
)

// Code admits its holder to one home's coordinator.
type Code struct {
	Role      Role
	Addresses []string // HOST:PORT or unix:PATH
	pin       pin
	secret    [16]byte
}

// pin is the start of the SHA-256 of the door's public key.
type pin [20]byte

func pinOf(publicKey []byte) pin {
	sum := sha256.Sum256(publicKey)
	return pin(sum[:])
}

// A code is one word to a shell, and to a double click.
var letters = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Text is the code as it is handed over. It is a secret.
func (c Code) Text() string {
	body := slices.Concat(c.pin[:], c.secret[:], []byte(strings.Join(c.Addresses, "\n")))
	return fmt.Sprintf("ablate_%s_%s", c.Role, letters.EncodeToString(binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))))
}

// ID names the code without giving it away.
func (c Code) ID() string { return idOf(c.secret[:]) }

func (c Code) String() string { return c.ID() }

func idOf(secret []byte) string { return digestOf(secret)[:10] }

func digestOf(secret []byte) string { return fmt.Sprintf("%x", sha256.Sum256(secret)) }

// Parse undoes Text, or reads @FILE. Its errors do not quote the code.
func Parse(text string) (c Code, err error) {
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		content, err := os.ReadFile(path)
		if err != nil {
			return c, usage.Errorf("reading the join code: %w", err)
		}
		text = string(content)
	}
	parts := strings.Split(strings.Join(strings.Fields(text), ""), "_") // a mail may have wrapped it
	if len(parts) != 3 || parts[0] != "ablate" || parts[1] != string(Worker) && parts[1] != string(Submitter) {
		return c, usage.Errorf("that is not a join code; `ablate invite` prints one, on the coordinator's machine")
	}
	body, err := letters.DecodeString(parts[2])
	start, end := len(c.pin)+len(c.secret), len(body)-crc32.Size
	if err != nil || end <= start || binary.BigEndian.Uint32(body[end:]) != crc32.ChecksumIEEE(body[:end]) {
		return c, usage.Errorf("the join code is cut short or mistyped; copy it again, whole")
	}
	return Code{Role(parts[1]), strings.Split(string(body[start:end]), "\n"), pin(body), [16]byte(body[len(c.pin):])}, nil
}

// CheckAddress accepts HOST:PORT. One that is to be dialled must name both.
func CheckAddress(address string, dialled bool) error {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	switch {
	case dialled && strings.HasPrefix(address, "unix:/"):
	case err != nil || portErr != nil:
		return usage.Errorf("%q is not an address; write HOST:PORT, such as 0.0.0.0:7233", address)
	case dialled && (host == "" || net.ParseIP(host).IsUnspecified() || number == 0):
		return usage.Errorf("no other machine can reach %s; give the name or address, and the port, by which they know this one", address)
	}
	return nil
}

// Addresses are those by which other machines may reach a door. For one that listens on all interfaces,
// they are the host's name, which outlasts a change of address, and the address of each interface that is up.
func Addresses(door string) (addresses []string) {
	host, port, _ := net.SplitHostPort(door)
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return []string{door}
	}
	interfaces, _ := net.Interfaces() // without them, loopback is left
	for _, each := range interfaces {
		networks, _ := each.Addrs()
		for _, network := range networks {
			if n, ok := network.(*net.IPNet); ok && each.Flags&net.FlagUp != 0 && n.IP.IsGlobalUnicast() {
				addresses = append(addresses, net.JoinHostPort(n.IP.String(), port))
			}
		}
	}
	if addresses == nil {
		return []string{net.JoinHostPort("127.0.0.1", port)}
	}
	// IPv4 first: a host may have many temporary addresses of IPv6.
	slices.SortStableFunc(addresses, func(a, b string) int { return strings.Count(a, "[") - strings.Count(b, "[") })
	addresses = addresses[:min(len(addresses), 8)]
	if name, err := os.Hostname(); err == nil && name != "localhost" {
		addresses = append(addresses, net.JoinHostPort(name, port))
	}
	return addresses
}
