class K:
    chroma=.15; mask=.7; ring=.7; hrate=.04; inner=.8; second=.2; warm=50
    sctx=1.2; srate=.04; sstep=1.06; slab=1.; sdamp=1.; severy=1
    mctx=1.15; wpix=.25; whog=.2; wbh=.35; wcon=.2; wpeak=.25; slow=.02; fast=.15; wfast=.25; wold=.3; age=25; urate=.05
    rho=.5; rhop=.15; kappa=.2; crate=.1; drop=.2; lrn=.02; near=.05; far=.06; gain=.1; adopt=.12; margin=.03; rdecay=.97; doubt=.06; relax=0.
    bonus=1.; ncand=6; tile=64; watch=10; home=3; conf=2; zoom=1.3; fz=0.; vel=0.; relaxt=30
