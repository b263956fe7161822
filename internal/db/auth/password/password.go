// Package password makes and reads what is stored in place of a password: a SCRAM-SHA-256 verifier
// in PostgreSQL's text form.
package password

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"

	"github.com/jackc/pgerrcode"
	"github.com/xdg-go/scram"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// PostgreSQL's own, so that the verifiers that psql makes look like ours and like the decoys.
const (
	SaltBytes  = 16
	Iterations = 4096
)

var (
	// A verifier is SCRAM-SHA-256$iterations:salt$StoredKey:ServerKey, the last three in base64.
	verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$([1-9][0-9]{0,8}):([^$]+)\$([^:]+):(.+)$`)
	md5Form      = regexp.MustCompile(`^md5[0-9a-f]{32}$`)
)

// NewVerifier returns the verifier of a password. A password that is a verifier already,
// as psql's \password sends, is returned as it is.
func NewVerifier(password string) (string, error) {
	if _, ok := ParseVerifier(password); ok {
		return password, nil
	}
	switch {
	case password == "":
		return "", pgerr.New(pgerrcode.InvalidParameterValue, "empty string is not a valid password")
	case md5Form.MatchString(password):
		return "", pgerr.New(pgerrcode.FeatureNotSupported, "MD5-encrypted passwords are not supported").
			WithHint("Give the password itself, or a SCRAM-SHA-256 verifier.")
	}
	salt := make([]byte, SaltBytes)
	_, _ = rand.Read(salt) // never fails
	credentials, err := derive(password, scram.KeyFactors{Salt: string(salt), Iters: Iterations})
	if err != nil {
		return "", err
	}
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", Iterations, encode(salt), encode(credentials.StoredKey), encode(credentials.ServerKey)), nil
}

func derive(password string, factors scram.KeyFactors) (scram.StoredCredentials, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // like PostgreSQL and its clients, take what SASLprep refuses as it is
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return scram.StoredCredentials{}, err
		}
	}
	return client.GetStoredCredentialsWithError(factors)
}

// ParseVerifier reports false for anything but a verifier.
func ParseVerifier(verifier string) (credentials scram.StoredCredentials, ok bool) {
	parts := verifierForm.FindStringSubmatch(verifier)
	if parts == nil {
		return credentials, false
	}
	var decoded [3][]byte
	for i := range decoded {
		var err error
		if decoded[i], err = base64.StdEncoding.DecodeString(parts[2+i]); err != nil {
			return credentials, false
		}
	}
	credentials.Iters, _ = strconv.Atoi(parts[1]) // at most nine digits
	credentials.Salt, credentials.StoredKey, credentials.ServerKey = string(decoded[0]), decoded[1], decoded[2]
	return credentials, len(credentials.StoredKey) == sha256.Size && len(credentials.ServerKey) == sha256.Size
}
