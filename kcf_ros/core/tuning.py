class K:
    chroma=.19; mask=.62; ring=.63; hrate=.04; inner=.86; second=.27; warm=50; eps=2e-4
    sctx=1.25; srate=.035; sstep=1.06; slab=1.2; sdamp=.8; severy=1; levery=1
    mctx=.9; pctx=1.0; wpix=.17; whog=.21; wbh=.4; wcon=.22; wpeak=.35; slow=.026; fast=.1; wfast=.15; wold=.28; age=32; urate=.047
    rho=.43; kappa=.18; crate=.09; drop=.3; lrn=.027; near=.07; far=.075; gain=.1; adopt=.15; rdecay=.97; doubt=.08; rival=1.1
    bonus=1.3; ncand=6; tile=64; watch=10; home=3; conf=2; zoom=1.4; fz=.055; vel=.4
    wstr=.045; rise=.175; floor=.055; lvl=.12; back=.1; perfect=.95
    half=.55; whalf=.1; uwarm=5; retry=0.; tried=4; rho2=0.1
