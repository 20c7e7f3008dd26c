// Package analysis decides, for every hop of a mesh, whether it may retry and
// how long it may take, and records why. It judges nothing: lint does that.
//
// Its work is linear in the size of the mesh. It walks from routes to the calls
// they make and on to the routes called, and never looks at pairs of hops.
package analysis

import "github.com/retrymesh/retrymesh/model"

// Analyze makes the plan for a mesh.
func Analyze(mesh *model.Mesh) *model.Plan {
	plan := expand(mesh)
	g := newGraph(plan)
	assignOwners(g, plan)
	secondChances := grantSecondChances(g, mesh)
	amplify(g, plan)
	if secondChances {
		addSecondChances(g, plan)
	}
	allotTime(g)
	return plan
}
