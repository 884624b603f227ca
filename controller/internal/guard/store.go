package guard

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// LedgerName is the ConfigMap that holds the ledger.
const LedgerName = "nodefence-ledger"

const ledgerKey = "ledger.json"

// Decode reads the ledger. A missing ConfigMap is an empty one.
func Decode(cm *corev1.ConfigMap) (Ledger, error) {
	var l Ledger
	if cm == nil || cm.Data[ledgerKey] == "" {
		return l, nil
	}
	if err := json.Unmarshal([]byte(cm.Data[ledgerKey]), &l); err != nil {
		return Ledger{}, fmt.Errorf("the ConfigMap %s is damaged: delete it once no step is running, and it is made again", LedgerName)
	}
	return l, nil
}

// Encode returns the data of the ledger's ConfigMap.
func (l Ledger) Encode() map[string]string {
	data, _ := json.Marshal(l)
	return map[string]string{ledgerKey: string(data)}
}
