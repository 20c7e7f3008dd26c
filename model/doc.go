// Package model holds the two values that the rest of retrymesh passes around:
// the [Mesh] that teams declared and the [Plan] that analysis made of it.
// Both are read-only once built, so they are shared without locks.
//
// It is not a supported API and may change in any release.
package model
