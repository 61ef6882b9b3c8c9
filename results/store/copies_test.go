package store

import (
	"slices"
	"testing"
)

func TestMigrationGivesOldTrialsTheDigestsOfNewOnes(t *testing.T) {
	path, _ := firstFormat(t)
	db := open(t, path)
	const digests = `SELECT digest FROM attempts WHERE outcome = 'done' ORDER BY trial`
	migrated := column(t, db.DB(), digests)
	check(t, db.Update(func(tx *Tx) error {
		trials, err := all(tx.query, one[int64], `UPDATE attempts SET digest = '' WHERE outcome = 'done' RETURNING trial`)
		for i := 0; err == nil && i < len(trials); i++ {
			err = tx.SaveDigest(trials[i])
		}
		return err
	}))
	if fresh := column(t, db.DB(), digests); len(fresh) == 0 || fresh[0] == "" || !slices.Equal(migrated, fresh) {
		t.Errorf("got %q, want %q", migrated, fresh)
	}
}
